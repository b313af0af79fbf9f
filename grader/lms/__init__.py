"""Work coming in from the exchange or an LMS, and scores going back."""
