"""The HTTP server behind `keras-transformer serve`. Its only interface is its routes."""
