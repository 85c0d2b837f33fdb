// Package helm tests the Helm chart against a real Kubernetes API server. There is no kubelet, so no
// pod runs.
//
// The tests need the build tag compat, and helm, kube-apiserver and etcd on the PATH. `make test-compat`
// provides them.
package helm
