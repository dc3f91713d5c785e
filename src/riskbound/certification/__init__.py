"""The routes to a certificate, and the choice among them."""
