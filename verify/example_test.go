package verify_test

import (
	"fmt"
	"log"
	"os"

	"github.com/docket/docket/verify"
)

// A receiver checks a proof with nothing but its bytes and their own trust.
func ExampleCheck() {
	file, err := os.ReadFile("../test/released/testdata/1/fact.docket")
	if err != nil {
		log.Fatal(err)
	}
	lines, err := os.ReadFile("../test/released/testdata/1/trust")
	if err != nil {
		log.Fatal(err)
	}
	proof, err := verify.ParseProof(file)
	if err != nil {
		log.Fatal(err)
	}
	trust, err := verify.ParseTrust(string(lines))
	if err != nil {
		log.Fatal(err)
	}
	report := verify.Check(proof, proof.Questions(verify.Question{Subject: "app", Property: "version"}), verify.Options{Trust: trust})
	fmt.Println(report.Verdict, report.Results[0].Value)
	// Output: accepted "1.4.2"
}
