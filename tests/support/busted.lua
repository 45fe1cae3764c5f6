-- busted for whichever Lua runs this file. The `busted` on the PATH may belong to Lua 5.1.
require "busted.runner" { standalone = false }
