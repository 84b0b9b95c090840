"""Results as web pages: the gallery, and what it shares with the server's page."""
