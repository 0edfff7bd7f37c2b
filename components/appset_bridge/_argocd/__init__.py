"""The fields of Argo CD's own objects, for every layer that reads or checks them."""
