"""What surrounds every page: the visitor, their project, and start-up."""
