# SPDX-License-Identifier: GPL-2.0
# bash completion for ktrail. The program itself knows what may follow.
# shellcheck shell=bash

_ktrail() {
	local line=${COMP_LINE:0:COMP_POINT} words answer word kept=

	# Not COMP_WORDS, which bash also splits at ':' and '='.
	read -ra words <<<"$line"
	[[ $line != *[[:space:]] ]] || words+=("")
	word=${words[-1]}
	if [[ $word == [\'\"]* ]]; then
		words[-1]=${word:1}
	else
		kept=${word%"${word##*[:=]}"}
	fi
	mapfile -t answer < <("${words[0]/#~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null | cut -f1)

	COMPREPLY=()
	case ${answer[0]-} in
	files) compopt -o default ;;
	dirs) compopt -o dirnames ;;
	command)
		compopt -o default
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
		;;
	words)
		COMPREPLY=("${answer[@]:1}")
		COMPREPLY=("${COMPREPLY[@]#"$kept"}")
		[[ ${COMPREPLY[0]-} != *: ]] || compopt -o nospace
		;;
	esac
}

complete -F _ktrail ktrail
