# Completion of fr for fish. Where fr offers nothing, file names are offered.
function __fr_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    set -l candidates (fr __complete $words[2..] "$partial" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path "$partial"
    end
end
complete -c fr -f -a '(__fr_complete)'
