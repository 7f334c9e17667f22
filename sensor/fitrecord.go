package sensor

import "time"

// Outcome is what was decided about a fit.
type Outcome string

// Only a promoted model takes over.
const (
	Promoted Outcome = "promoted"
	Rejected Outcome = "rejected"
	Failed   Outcome = "failed"
)

// FitRecord is the account of one fit. It holds no NaN, so it can be stored as JSON.
type FitRecord struct {
	// ID names the model. The same data and settings give the same ID.
	ID     string `json:"id"`
	Target string `json:"target"`
	Method Method `json:"method"`
	// Time is the moment up to which the fit knew the labs.
	Time time.Time `json:"time"`
	// Trigger says why the fit was made, and Reason why it had its Outcome.
	Trigger string  `json:"trigger"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
	// Labs counts the labs known at Time, and Rows those fitted on.
	Labs int `json:"labs"`
	Rows int `json:"rows"`
	// RMSE and LastLabRMSE score forecasts made ahead of time; zero without any.
	RMSE        float64 `json:"rmse,omitempty"`
	LastLabRMSE float64 `json:"last_lab_rmse,omitempty"`
	// Dropped names each member that failed, with the cause.
	Dropped []string `json:"dropped,omitempty"`
	// LabsDigest and SettingsDigest tell whether the labs or the settings have changed since.
	LabsDigest     string `json:"labs_digest"`
	SettingsDigest string `json:"settings_digest"`
	// Revision is that of the frames; see FrameChanges.
	Revision int64 `json:"revision,omitempty"`
}
