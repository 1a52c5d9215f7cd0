"""Hide a picture or a file inside a picture, under a passphrase."""
