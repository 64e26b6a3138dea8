#compdef ktrail
# SPDX-License-Identifier: GPL-2.0
# zsh completion for ktrail. The program itself knows what may follow.

local -a answer described plain
local dashes=${words[(i)--]} result=1 expl

answer=("${(@f)$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")

case $answer[1] in
files) compset -P '--[^=]#='; _files ;;
dirs) compset -P '--[^=]#='; _files -/ ;;
command)
	shift $dashes words
	(( CURRENT -= dashes ))
	_normal
	;;
words)
	shift answer
	described=(${(M)answer:#*$'\t'*})
	described=(${described/$'\t'/:})
	plain=(${answer:#*$'\t'*})
	(( $#described )) && _describe -t words ktrail described && result=0
	_description names expl name
	compadd "$expl[@]" -- ${plain:#*:} && result=0
	compadd "$expl[@]" -S '' -- ${(M)plain:#*:} && result=0
	return result
	;;
esac
