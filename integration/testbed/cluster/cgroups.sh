# shellcheck shell=bash disable=SC2154
# Sourced by run-cluster. Keeps the nodes' cgroups under the caller's own, so that the caller's limits hold for the pods too.

# cgroups prints the bed's folder in each hierarchy.
cgroups() {
	local controllers path _
	while IFS=: read -r _ controllers path; do
		if [ -n "$controllers" ]; then echo "/sys/fs/cgroup/${controllers#name=}${path%/}/${bed##*/}"; fi
	done </proc/self/cgroup
}

cgroups_make() {
	local folder file
	for folder in $(cgroups); do
		mkdir "$folder"
		[ -e "$folder/cpuset.cpus" ] || continue
		# A new cpuset is empty, and takes no process.
		for file in cpuset.cpus cpuset.mems; do cat "$folder/../$file" >"$folder/$file"; done
		echo 1 >"$folder/cgroup.clone_children"
	done
}

# cgroups_join NAME moves this shell to a new cgroup under the bed's.
cgroups_join() {
	local folder
	for folder in $(cgroups); do
		mkdir "$folder/$1"
		echo "$BASHPID" >"$folder/$1/cgroup.procs"
	done
}

# cgroups_remove waits for killed processes to leave.
cgroups_remove() {
	local folder deadline=$((SECONDS + 60))
	for folder in $(cgroups); do
		while [ -d "$folder" ] && [ "$SECONDS" -lt "$deadline" ]; do
			find "$folder" -depth -type d -delete 2>/dev/null || sleep 0.1
		done
		[ ! -d "$folder" ] || say "could not remove $folder"
	done
}
