"""Getting data in: downloads, the one table reader, images and item sets."""
