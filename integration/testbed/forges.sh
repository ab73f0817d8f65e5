# shellcheck shell=bash
# Sourced after tools.sh. Provides the three forge clients and a Gitea server.
# The pinned versions come first: the stand-ins answer what those versions ask.

gh_version=2.102.0
glab_version=1.91.0
tea_version=0.12.0 # earlier ones have no `tea api`
gitea_version=1.25.5

# Debian's tea is an unrelated editor, which would open a window if it were run.
have_gitea_client() { have tea && grep -qa 'gitea.*/tea' "$(command -v tea)"; }

# need_forges provides every tool that it can, and returns 1 if one is missing.
need_forges() {
	local status=0
	from_conda gh "$gh_version" gh || have gh ||
		missing gh "Install GitHub CLI, or micromamba." || status=1
	from_conda glab "$glab_version" glab || have glab ||
		missing glab "Install GitLab CLI, or micromamba." || status=1
	from_conda tea "$tea_version" tea || have_gitea_client ||
		missing tea "Install Gitea's CLI $tea_version or newer, or micromamba." || status=1
	from_conda gitea "$gitea_version" gitea || have gitea ||
		missing gitea "Install the Gitea server, or micromamba." || status=1
	return "$status"
}
