package cli

type lsCmd struct{}
