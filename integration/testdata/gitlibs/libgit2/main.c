// with-libgit2 uses libgit2 on the worktree in the current folder.
// It prints HEAD's subject and the changed files, and then commits those with the message given.
//
//	with-libgit2 MESSAGE
#include <git2.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const char *step, int status) {
	if (status >= 0) return;
	const git_error *error = git_error_last();
	fprintf(stderr, "libgit2: %s: %s\n", step, error ? error->message : "failed");
	exit(1);
}

static int add(const char *name, unsigned int flags, void *index) {
	if (flags & GIT_STATUS_IGNORED) return 0;
	printf("changed: %s\n", name);
	return git_index_add_bypath(index, name);
}

int main(int argc, char **argv) {
	git_repository *repo;
	git_commit *head;
	git_index *index;
	git_tree *tree;
	git_signature *author;
	git_oid id;

	if (argc != 2) {
		fputs("usage: with-libgit2 MESSAGE\n", stderr);
		return 1;
	}
	check("start", git_libgit2_init());
	check("open", git_repository_open(&repo, "."));
	check("resolve HEAD", git_reference_name_to_id(&id, repo, "HEAD"));
	check("read HEAD's commit", git_commit_lookup(&head, repo, &id));
	printf("head: %s\n", git_commit_summary(head));

	check("read the index", git_repository_index(&index, repo));
	check("status", git_status_foreach(repo, add, index));
	check("write the index", git_index_write(index));
	check("write the tree", git_index_write_tree(&id, index));
	check("read the tree", git_tree_lookup(&tree, repo, &id));
	check("sign", git_signature_now(&author, "Ada", "ada@example.com"));
	check("commit", git_commit_create_v(&id, repo, "HEAD", author, author, NULL, argv[1], tree, 1, head));
	return 0;
}
