"""`grader audit`: does a lab pass every right answer and fail every wrong one?"""
