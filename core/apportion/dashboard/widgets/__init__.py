"""The controls and displays from which every page is built."""
