"""Rows of numbers in text: Stan CSV, trace logs and tables, on the compiled parser."""
