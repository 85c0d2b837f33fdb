//go:build compat

package helm_test

import "encoding/json"

// These types hold the fields of Kubernetes objects that the tests read.

type deployment struct {
	Spec struct {
		Replicas                int
		ProgressDeadlineSeconds int
		Selector                selector
		Strategy                struct {
			RollingUpdate struct{ MaxSurge, MaxUnavailable int }
		}
		Template podTemplate
	}
}

// rawDeployment keeps the whole pod template, including the fields that podTemplate omits.
type rawDeployment struct {
	Spec struct{ Template json.RawMessage }
}

type selector struct {
	MatchLabels map[string]string
}

type podTemplate struct {
	Metadata struct{ Labels map[string]string }
	Spec     struct {
		TerminationGracePeriodSeconds                    int
		EnableServiceLinks, AutomountServiceAccountToken *bool
		SecurityContext                                  struct{ RunAsUser int }
		ImagePullSecrets                                 []struct{ Name string }
		TopologySpreadConstraints                        []struct {
			TopologyKey   string
			LabelSelector selector
		}
		Containers []container
		Volumes    []volume
	}
}

type container struct {
	Image                                       string
	Args                                        []string
	Env                                         []envVar
	Ports                                       []containerPort
	StartupProbe, LivenessProbe, ReadinessProbe probe
	Resources                                   struct{ Requests, Limits map[string]string }
	SecurityContext                             struct{ ReadOnlyRootFilesystem bool }
	VolumeMounts                                []struct{ Name, MountPath string }
}

type containerPort struct {
	Name          string
	ContainerPort int
}

type envVar struct {
	Name, Value string
	ValueFrom   struct{ SecretKeyRef secretKey }
}

type secretKey struct {
	Name, Key string
}

type probe struct {
	HTTPGet                         struct{ Path, Port string }
	PeriodSeconds, FailureThreshold int
}

type volume struct {
	Name      string
	ConfigMap struct{ Name string }
	Secret    struct {
		SecretName string
		Items      []keyToPath
	}
}

type keyToPath struct {
	Key, Path string
}

type service struct {
	Spec struct {
		Type     string
		Selector map[string]string
		Ports    []struct {
			Port       int
			TargetPort string
		}
	}
}

type budget struct {
	Spec struct {
		MaxUnavailable int
		Selector       selector
	}
}

type configMap struct {
	Data map[string]string
}
