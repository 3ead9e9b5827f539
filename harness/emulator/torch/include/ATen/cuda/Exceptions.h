#pragma once

#include <emulated/torch/cuda.hpp>
