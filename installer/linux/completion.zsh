#compdef matchbench-cli
local -a offered=(${(f)"$($words[1] --complete "${(@)words[2,CURRENT]}")"})
if (($#offered)); then compadd -a offered; else _files; fi
