"""Speed, measured beside peers in one run. See docs/performance.md."""
