"""What the formats that are XML share."""
