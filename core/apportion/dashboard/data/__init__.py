"""Uploading, reading and preparing a table."""
