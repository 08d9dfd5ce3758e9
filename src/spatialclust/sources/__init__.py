"""From bytes to a table: delimited text, workbooks and vector files."""
