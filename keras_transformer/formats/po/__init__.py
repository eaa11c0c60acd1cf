"""Gettext catalogues and templates."""
