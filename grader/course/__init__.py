"""A course folder: its settings, masters, locks and receipts."""
