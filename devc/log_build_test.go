package devc

import "testing"

func TestBuildStepsKeepWhatConcernsTheProfile(t *testing.T) {
	for line, wanted := range map[string]bool{
		"[1/3] STEP 2/3: RUN make":                                     true,
		"#8 ERROR: process did not complete successfully":              true,
		"[Warning] One or more build-args [VERSION] were not consumed": true,
		"#8 DONE 0.5s": false,
		"[3/3] COMMIT fr-shared-8917b37c:f5c250279deda2bfe145":             false,
		"346bbd255dec17f6470ab5ec4ade48667961404006424fbe2e7b6a973977f397": false,

		"[Warning] One or more build-args [_DEV_CONTAINERS_BASE_IMAGE] were not consumed":                                    false,
		"[Warning] one or more build args were not consumed: [BUILDKIT_INLINE_CACHE _DEV_CONTAINERS_FEATURE_CONTENT_SOURCE]": false,
	} {
		if _, shown := new(buildSteps).filter(line); shown != wanted {
			t.Errorf("%q: shown is %v", line, shown)
		}
	}
}
