package store

import (
	"errors"

	"softsensor/sensor"
)

// The sensor cannot save its models yet.
func loadModel([]byte) (*sensor.Model, error) { return nil, errors.ErrUnsupported }
func saveModel(*sensor.Model) ([]byte, error) { return nil, errors.ErrUnsupported }

// Fit is a fit's record and its model.
type Fit struct {
	Record sensor.FitRecord
	Model  *sensor.Model
}
