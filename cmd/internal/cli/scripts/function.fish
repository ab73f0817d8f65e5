# fr as a shell function, so that it can change the shell's folder.
function fr
    if contains -- --help $argv; or contains -- -h $argv
        command fr $argv
    else if test "$argv[1]" = cd
        set -l dir (command fr cd --print $argv[2..]); and cd $dir
    else if string match -qr '^(isolation )?(down|gc) ' -- "$argv "
        set -l dir (command fr cd --print 2>/dev/null)
        command fr $argv
        set -l code $status
        if not test -d $PWD; and set -q dir[1]
            cd $dir
        end
        return $code
    else
        command fr $argv
    end
end
