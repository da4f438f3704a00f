"""A result in; a section, an HTML page or a workbook out."""
