package cli

type logsCmd struct{}

type killCmd struct{}
