"""All that is stored about students and their scores, and the queries that read it."""
