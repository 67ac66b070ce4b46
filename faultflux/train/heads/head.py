"""`Head`, where the texture models import it from."""

from faultflux.assessment.assessor import Assessor as Head

__all__ = ["Head"]
