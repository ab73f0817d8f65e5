package forge_test

import (
	"testing"

	"fr/integration/forgebed"
)

// TestContract runs the same cases against every forge, through its real client. The cases can't run in parallel, because
// they set the process's environment.
func TestContract(t *testing.T) {
	cases := []struct {
		name string
		run  func(*fixture)
	}{
		{"states", testStates},
		{"none", testNone},
		{"fork", testFork},
		{"reused name", testReusedName},
		{"pages", testPages},
		{"create and find, with odd names and text", testCreate},
		{"create refused", testCreateRefused},
		{"checks", testChecks},
		{"reviews", testReviews},
		{"feedback only when asked for, and for open PRs", testFeedbackCost},
		{"feedback that can't be read", testUnreadableFeedback},
		{"from a fork", testFromFork},
		{"within a fork", testWithinFork},
		{"not a fork", testNotAFork},
		{"get", testGet},
		{"get a missing PR", testGetMissing},
		{"retarget", testRetarget},
		{"login", testLogin},
		{"no token", testNoToken},
		{"missing client", testMissingClient},
		{"token from the environment", testTokenFromEnvironment},
		{"token for another host", testTokenForAnotherHost},
		{"hinted host without a login", testHintedServerWithoutLogin},
		{"hinted host with a login", testHintedLogin},
		{"interfering variables", testInterferingVariables},
		{"unauthorized", testUnauthorized},
		{"down", testDown},
		{"hang", testHang},
		{"cancel", testCancel},
		{"missing repository", testMissingRepository},
		{"not an answer", testNotAnAnswer},
		{"incomplete answers", testIncompleteAnswers},
		{"unusual answers", testUnusualAnswers},
	}
	bed := forgebed.New(t)
	for _, kind := range forgebed.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) { c.run(newFixture(t, bed, kind)) })
			}
		})
	}
}
