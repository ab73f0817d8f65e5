package cli

type cdCmd struct{}

type shellInitCmd struct{}
