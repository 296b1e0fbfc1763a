"""What the verdict found, shown as messages, text, tables, a page and plots."""
