"""Which ServiceAccounts each kind of cloud identity trusts."""

import json

import pytest

from appset_bridge._terraform.state import read_state
from appset_bridge._terraform.trust import trusts
from support.terraform_plans import change, plan_of, state_of

SUBJECT = "system:serviceaccount:dns:writer"
EMAIL = "dns@p.iam.gserviceaccount.com"
MEMBER = "serviceAccount:p.svc.id.goog[dns/writer]"
USER = "roles/iam.workloadIdentityUser"
PODS = {"Principal": {"Service": "pods.eks.amazonaws.com"}, "Action": ["sts:AssumeRole"]}


def role(subject=SUBJECT, operator="StringEquals", key="oidc.test/id/A:sub", **fields):
    statement = {
        "Effect": "Allow",
        "Principal": {"Federated": "arn:provider"},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {operator: {key: subject}},
    }
    policy = json.dumps({"Statement": [statement | fields]})
    return {"aws_iam_role.a": {"arn": "arn:role", "assume_role_policy": policy}}


def google(kind, **grant):
    on = {"service_account_id": f"projects/p/serviceAccounts/{EMAIL}"}
    return {
        "google_service_account.a": {"email": EMAIL},
        f"google_service_account_iam_{kind}.a": on | grant,
    }


ASSOCIATION = {"role_arn": "arn:role", "namespace": "dns", "service_account": "writer"}
AZURE = {"azurerm_user_assigned_identity.a": {"id": "/resourceGroups/a", "client_id": "c"}}
CREDENTIAL = "azurerm_federated_identity_credential.a"
ONLY_THE_WRITER = {
    "IRSA": role(),
    "IRSA, a list": role([SUBJECT, "system:serviceaccount:x:y"], "ForAnyValue:StringEquals"),
    "IRSA, a glob": role("system:serviceaccount:dn?:w*", "StringLike"),
    "Pod Identity": role(**PODS) | {"aws_eks_pod_identity_association.a": ASSOCIATION},
    "GKE, a member": google("member", role=USER, member=MEMBER),
    "GKE, a binding": google("binding", role=USER, members=[MEMBER, "user:a@b.test"]),
    "GKE, a policy": google(
        "policy", policy_data=json.dumps({"bindings": [{"role": USER, "members": [MEMBER]}]})
    ),
    "Azure": AZURE | {CREDENTIAL: {"parent_id": "/resourcegroups/a", "subject": SUBJECT}},
    "Entra": {
        "azuread_application.a": {"id": "/applications/o", "object_id": "o", "client_id": "c"},
        "azuread_application_federated_identity_credential.a": {
            "application_object_id": "o",
            "subject": SUBJECT,
        },
    },
}
NO_FINDING = {
    "no JSON": {"aws_iam_role.a": {"arn": "arn:role", "assume_role_policy": "{"}},
    "no test of the subject": role("sts.amazonaws.com", key="oidc.test/id/A:aud"),
    "another operator": role(operator="StringNotEquals"),
    "a variable": role("system:serviceaccount:${aws:x}:y"),
    "any principal": role(Principal="*"),
    "associations made elsewhere": role(**PODS),
    "bindings made elsewhere": google("member", role="roles/viewer", member=MEMBER),
    "a set of principals": google("member", role=USER, member="principalSet://x/namespace/dns"),
    "credentials made elsewhere": AZURE,
}


def refused(document):
    [trust] = trusts([read_state(json.dumps(document).encode(), "s").resources]).values()
    accounts = [("dns", "writer"), ("other", "writer"), ("dns", "other")]
    return [trust.refuses(*each) for each in accounts]


@pytest.mark.parametrize("name", ONLY_THE_WRITER)
def test_another_namespace_or_name_is_refused(name):
    assert refused(state_of(ONLY_THE_WRITER[name])) == [False, True, True]


def test_a_star_is_no_wildcard_in_a_test_for_equality():
    assert all(refused(state_of(role("system:serviceaccount:dns:*"))))


@pytest.mark.parametrize("name", NO_FINDING)
def test_what_cannot_be_read_refuses_nobody(name):
    assert not any(refused(state_of(NO_FINDING[name])))


@pytest.mark.parametrize("mark", ["unknown", "sensitive"])
@pytest.mark.parametrize("name", ONLY_THE_WRITER)
def test_a_marked_grant_refuses_nobody(name, mark):
    resources = ONLY_THE_WRITER[name]
    address, grant = [*resources.items()][-1]
    keys = grant.keys() - {"arn", "role_arn", "service_account_id", "parent_id"}
    plan = plan_of(state_of(resources), {address: change(grant, grant, **{mark: keys})})
    assert not any(refused(plan))
