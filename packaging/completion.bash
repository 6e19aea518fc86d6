# bash completion for claude-leash

_claude_leash_pids() {
	"$1" ps --json 2>/dev/null | grep -Eo '"pid": ?[0-9]+' | grep -Eo '[0-9]+'
}

_claude_leash() {
	local words='' verbs='status ps park stop sweep log config setup doctor version help'
	if ((COMP_CWORD == 1)); then
		words=$verbs
	else
		case ${COMP_WORDS[1]} in
		status) words='--json' ;;
		ps) words='--json --tree --watch' ;;
		park | stop) words="--idle $(_claude_leash_pids "$1")" ;;
		sweep) words='--yes --json' ;;
		log) words="--all --json --follow --lines $(_claude_leash_pids "$1")" ;;
		setup) words='--shell --zed --undo --dry-run' ;;
		help) words=$verbs ;;
		esac
	fi
	# shellcheck disable=SC2207 # the bash of macOS has no mapfile
	COMPREPLY=($(compgen -W "$words" -- "$2"))
}

complete -o default -F _claude_leash claude-leash
