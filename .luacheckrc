std = "lua54"
max_line_length = 100
exclude_files = { "build*", ".tools" }
files["tests"] = { std = "lua54+busted" }
