std = "lua54"
max_line_length = 100
exclude_files = { "build*", ".tools" }
files["tests"] = { std = "lua54+busted" }
-- Definitions for editors, whose functions have no bodies.
files["lua/mpilua/types"] = { ignore = { "21", "23", "24" } }
