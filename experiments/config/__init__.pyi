from .experiment import Experiment as Experiment
from .experiment import Texts as Texts
from .experiment import find_config as find_config
from .experiment import load_experiment as load_experiment
from .experiment import presets as presets
