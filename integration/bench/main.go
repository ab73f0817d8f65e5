// Command bench measures fr against what one would do without it, as ratios of
// medians from paired runs. It exits 1 when a target is missed.
//
//	bench FR [SUITE...]
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// suites is filled in by each suite's file.
var suites = map[string]func(*bed){}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench FR [SUITE...]")
	}
	fr, err := filepath.Abs(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	all, names := slices.Sorted(maps.Keys(suites)), os.Args[2:]
	if len(names) == 0 { // the cluster's bed has no route out, and idles beside whatever is measured
		names = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == "cluster" })
	}
	passed := true
	for _, name := range names {
		if suites[name] == nil {
			log.Fatalf("there is no suite %q; choose from %q", name, all)
		}
		fmt.Printf("\n%s\n", name)
		passed = runSuite(fr, suites[name]) && passed
	}
	if !passed {
		os.Exit(1)
	}
}
