TrafficPolicy: { default/policy: { protected: <removed> } }
