// Package conformance runs Gateway API's conformance suite, unchanged. `cargo xtask conformance` drives it.
package conformance

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	upstream "sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"
)

var profiles = []suite.ConformanceProfile{
	suite.GatewayHTTPConformanceProfile,
	suite.GatewayGRPCConformanceProfile,
	suite.GatewayTLSConformanceProfile,
	suite.GatewayTCPConformanceProfile,
	suite.GatewayUDPConformanceProfile,
}

var (
	listAll  = flag.Bool("list-all", false, "Print the name of every test outside mesh, and run none")
	listCore = flag.Bool("list-core", false, "Print the names of the profiles' core tests, and run none")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if !*listAll && !*listCore {
		os.Exit(m.Run())
	}
	for _, test := range tests.ConformanceTests {
		if !slices.Contains(test.Features, features.SupportMesh) && (*listAll || isCore(test)) {
			fmt.Println(test.ShortName)
		}
	}
}

func isCore(test suite.ConformanceTest) bool {
	return slices.ContainsFunc(profiles, func(profile suite.ConformanceProfile) bool {
		return profile.CoreFeatures.HasAll(test.Features...)
	})
}

// No features are named here, so the suite reads them from the GatewayClass.
func TestConformance(t *testing.T) {
	options := upstream.DefaultOptions(t)
	for _, profile := range profiles {
		options.ConformanceProfiles = append(options.ConformanceProfiles, profile.Name)
	}
	upstream.RunConformanceWithOptions(t, options)
}
