"""Speed tables, in the dialects that loggers and spreadsheets write."""
