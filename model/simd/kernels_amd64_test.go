package simd

func init() { features = []*bool{&hasAVX512, &accelerated} }
