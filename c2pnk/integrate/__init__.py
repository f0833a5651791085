"""Translation as part of something larger: a build, a corpus, a system and its board."""
