function __matchbench_offered
    set -l typed (commandline -ct)
    matchbench-cli --complete (commandline -opc)[2..-1] "$typed"
end
complete -c matchbench-cli -n 'count (__matchbench_offered) >/dev/null' -f -a '(__matchbench_offered)'
