"""What is kept of one batch. It is made from the batch alone, and that of its pieces adds."""
