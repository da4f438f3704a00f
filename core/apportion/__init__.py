"""Apportion: what caused this result, and how much of it?"""
